# Needs the metrics server, KEDA, and the component monitoring.
autoscaling: {enabled: true}
