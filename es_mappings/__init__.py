"""Index definitions and Kibana objects."""
