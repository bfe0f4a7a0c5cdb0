# Mosquitto, the server and one edge camera; with `--profile cluster`, Dask as well. docs/cluster.md explains it.
name: crowdward

x-crowdward: &crowdward
  build: .
  init: true
  restart: unless-stopped

x-venue: &venue
  type: bind
  source: ${VENUE_FOLDER:?name the folder that holds venue.yaml}
  target: /venue

services:
  setup: # issues the camera's token once, and writes Mosquitto's files at every start
    <<: *crowdward
    restart: "no"
    network_mode: none
    environment:
      CAMERA: ${CAMERA:?name a camera of the venue}
    entrypoint: [sh, -ec]
    command:
      - |
        test -s "/login/$$CAMERA" || crowdward token "$$CAMERA" --role camera > "/login/$$CAMERA"
        crowdward broker-config /venue/venue.yaml --out /broker --host 0.0.0.0 --name mosquitto > /data/broker-address
    volumes: [{<<: *venue, read_only: true}, "data:/data", "broker:/broker", "login:/login"]

  mosquitto:
    image: eclipse-mosquitto:2.0
    restart: unless-stopped
    command: [mosquitto, -c, /broker/mosquitto.conf]
    ports: ["1883:1883"] # for gates, signs and other cameras
    volumes: ["broker:/broker:ro"]
    depends_on:
      setup: {condition: service_completed_successfully}

  server:
    <<: *crowdward
    environment:
      CROWDWARD_SCHEDULER: ${SCHEDULER:-}
    entrypoint: [sh, -ec]
    command: ['CROWDWARD_BROKER=$$(cat /data/broker-address) exec crowdward serve /venue/venue.yaml']
    ports: ["127.0.0.1:8000:8000"]
    networks: [default, cluster]
    volumes: [*venue, "data:/data"]
    depends_on: [mosquitto]

  camera:
    <<: *crowdward
    environment:
      CAMERA: ${CAMERA}
      CROWDWARD_URL: mqtt://mosquitto:1883
    entrypoint: [sh, -ec]
    command: ['CROWDWARD_TOKEN=$$(cat "/login/$$CAMERA") exec crowdward edge /venue/venue.yaml "$$CAMERA"']
    healthcheck: {disable: true}
    volumes: [{<<: *venue, read_only: true}, "login:/login:ro"]
    depends_on: [mosquitto]

  scheduler:
    <<: *crowdward
    profiles: [cluster]
    entrypoint: [dask, scheduler, --host, scheduler, --no-dashboard]
    healthcheck: {disable: true}
    networks: [cluster]

  worker:
    <<: *crowdward
    profiles: [cluster]
    entrypoint: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    healthcheck: {disable: true}
    networks: [cluster]
    volumes: ["kernels:/data"]
    depends_on: [scheduler]

networks:
  cluster: {internal: true} # whoever reaches Dask can run code on the workers and the server

volumes:
  data:
  broker:
  login:
  kernels:
