name: dolencia

x-dolencia: &dolencia
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      DOLENCIA_ENCODER: ${DOLENCIA_ENCODER:-bundled}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  elasticsearch:
    image: docker.elastic.co/elasticsearch/elasticsearch:8.19.21
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?Set it in docker/.env}
      ES_JAVA_OPTS: -Xms${ELASTIC_HEAP:-2g} -Xmx${ELASTIC_HEAP:-2g}
    volumes: ["elasticsearch:/usr/share/elasticsearch/data"]
    ports: ["127.0.0.1:9200:9200"]
    healthcheck:
      test:
        - CMD-SHELL
        - curl -fs -u "elastic:$$ELASTIC_PASSWORD" "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"
      interval: 10s
      timeout: 10s
      start_period: 5m
    restart: unless-stopped

  users:
    <<: *dolencia
    entrypoint: [python, /opt/docker/create_users.py]
    environment:
      DOLENCIA_STORE: http://elasticsearch:9200
      DOLENCIA_ES_PASSWORD: ${ELASTIC_PASSWORD:?Set it in docker/.env}
      KIBANA_PASSWORD: ${KIBANA_PASSWORD:?Set it in docker/.env}
      LOADER_PASSWORD: ${LOADER_PASSWORD:?Set it in docker/.env}
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?Set it in docker/.env}
    depends_on:
      elasticsearch: {condition: service_healthy}

  # Later loads: docker compose run --rm loader dolencia load --rf2 /data/FILE.zip
  loader:
    <<: *dolencia
    entrypoint: []
    command: [sh, /opt/docker/first-load.sh]
    environment:
      DOLENCIA_STORE: http://elasticsearch:9200
      DOLENCIA_ES_USER: dolencia_loader
      DOLENCIA_ES_PASSWORD: ${LOADER_PASSWORD:?Set it in docker/.env}
      DOLENCIA_ENCODER: ${DOLENCIA_ENCODER:-bundled}
      TMPDIR: /home/dolencia # A full UMLS release unpacks gigabytes, and /tmp is memory.
    volumes: ["home:/home/dolencia", "./data:/data:ro"]
    depends_on:
      users: {condition: service_completed_successfully}

  service:
    <<: *dolencia
    environment:
      DOLENCIA_STORE: http://elasticsearch:9200
      DOLENCIA_ES_USER: dolencia_service
      DOLENCIA_ES_PASSWORD: ${SERVICE_PASSWORD:?Set it in docker/.env}
      DOLENCIA_API_KEY: ${DOLENCIA_API_KEY:?Set it in docker/.env}
    volumes: ["home:/home/dolencia"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 15s
      timeout: 10s
      start_period: 2m
    stop_grace_period: 40s
    depends_on:
      loader: {condition: service_completed_successfully}
    restart: unless-stopped

  kibana:
    image: docker.elastic.co/kibana/kibana:8.19.21
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: ${KIBANA_PASSWORD:?Set it in docker/.env}
      TELEMETRY_OPTIN: "false"
    ports: ["127.0.0.1:5601:5601"]
    healthcheck:
      test: [CMD, curl, -fs, "http://127.0.0.1:5601/api/status"]
      interval: 10s
      timeout: 10s
      start_period: 5m
    depends_on:
      users: {condition: service_completed_successfully}
    restart: unless-stopped

  dashboard:
    <<: *dolencia
    command: [kibana, --url, "http://kibana:5601"]
    environment:
      DOLENCIA_ES_PASSWORD: ${ELASTIC_PASSWORD:?Set it in docker/.env}
    depends_on:
      kibana: {condition: service_healthy}

volumes:
  elasticsearch:
  home: # Hub models, and the vectors of an interrupted load.
