"""The HTTP service: the API, its OpenAPI description, the review page and the gunicorn settings."""

from webapi.app import create_app

__all__ = ["create_app"]
