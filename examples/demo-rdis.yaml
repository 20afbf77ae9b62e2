# The RDIs of `make run`. Add a name here to send crates under it; no restart is needed.
rdis:
  - name: demo
    title: Demo datasets
    description: The example crates that come with arcdock.
    public: true
