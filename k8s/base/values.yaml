# Examples, which your overlay replaces.
host: arcdock.example.org
gitlab: {url: "https://gitlab.example.org", group: arcs}
settings:
  ARCDOCK_RDIS: example
  # Left unset, since an overlay that changes the host would otherwise keep links to the example.
  ARCDOCK_PUBLIC_URL: ""
