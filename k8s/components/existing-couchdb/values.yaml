# Leaves out the bundled CouchDB. The URL stays as in the base: set ARCDOCK_COUCHDB_URL in your overlay.
couchdb: {bundled: false, url: "http://couchdb:5984"}
