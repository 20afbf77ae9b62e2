# Mounts the ConfigMap private-ca, which you create, as /etc/arcdock/private-ca/ca.crt.
privateCa: private-ca
