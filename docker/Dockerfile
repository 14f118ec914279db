FROM python:3.11-slim-bookworm AS build
# Any encoder but the bundled one runs on torch and transformers, which add gigabytes.
ARG DOLENCIA_ENCODER=bundled
WORKDIR /source
COPY . .
RUN python -m venv /opt/dolencia \
    && if [ "$DOLENCIA_ENCODER" = bundled ]; then extras=""; else extras="[train]"; fi \
    && /opt/dolencia/bin/pip install --no-cache-dir --only-binary :all: ".$extras"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home dolencia
COPY --from=build /opt/dolencia /opt/dolencia
COPY docker/create_users.py docker/first-load.sh /opt/docker/
ENV PATH=/opt/dolencia/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/dolencia
EXPOSE 8000
ENTRYPOINT ["dolencia"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
