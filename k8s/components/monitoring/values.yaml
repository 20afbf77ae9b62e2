# Needs the Prometheus Operator, with Prometheus and any trace collector in the namespace monitoring.
monitoring: {enabled: true}
