# Leaves out the bundled NATS. The URL stays as in the base: set ARCDOCK_NATS_URLS in your overlay.
nats: {bundled: false, urls: ["nats://nats:4222"]}
