# A scheduler, its workers and one run, on the study.toml in the folder $STUDY_FOLDER.
#   deploy/make-certificate deploy/tls
#   STUDY_FOLDER=$PWD/study RUN_AS=$(id -u):$(id -g) \
#       docker compose -f deploy/compose.yaml up --build --exit-code-from run
name: netensemble

x-common: &common
  image: netensemble
  pull_policy: never
  user: ${RUN_AS:?set RUN_AS to the owner of the study and the key, as uid:gid}
  init: true
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  secrets: [tls.crt, tls.key]
  volumes: ["${STUDY_FOLDER:?set STUDY_FOLDER to the folder of study.toml}:/work"]
  environment:
    DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
    DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /run/secrets/tls.crt
    DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /run/secrets/tls.crt
    DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: /run/secrets/tls.key
    DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /run/secrets/tls.crt
    DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: /run/secrets/tls.key
    DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /run/secrets/tls.crt
    DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: /run/secrets/tls.key

services:
  scheduler:
    <<: *common
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: dask scheduler --host tls://scheduler:8786 --no-dashboard --dashboard-address 127.0.0.1:0

  worker:
    <<: *common
    depends_on: [scheduler]
    deploy: {replicas: 2}
    command: >-
      dask worker tls://scheduler:8786 --nthreads 2 --memory-limit 0
      --no-dashboard --dashboard-address 127.0.0.1:0

  run:
    <<: *common
    depends_on: [worker]
    command: netensemble run study.toml --scheduler tls://scheduler:8786

networks:
  default: {internal: true} # remove this for a store on S3

secrets:
  tls.crt: {file: tls/tls.crt}
  tls.key: {file: tls/tls.key}
