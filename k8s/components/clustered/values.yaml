# CouchDB and NATS as clusters of three, and all replicas spread over nodes.
clustered: true
