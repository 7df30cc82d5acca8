# Needs a Kafka cluster, and a secret that holds the token and any RATINGS_KAFKA_* credentials:
#   kubectl create secret generic ratings --from-literal=RATINGS_TOKEN=…
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [rate.yaml, value.yaml, server.yaml]
images:
  - { name: rating-stream, newTag: 0.3.0 }
configMapGenerator:
  - name: ratings
    literals:
      - RATINGS_LOG=kafka://kafka:9092
      - RATINGS_JSON_LOGS=1
      - RATINGS_HOST=0.0.0.0
      - RATINGS_ALLOW_HOST=ratings
      - RATINGS_METRICS_HOST=0.0.0.0
      - RATINGS_METRICS_PORT=8000
patches:
  - { path: every-pod.yaml, target: { kind: Deployment } }
