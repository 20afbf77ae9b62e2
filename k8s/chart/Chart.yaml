apiVersion: v2
name: arcdock
description: Takes datasets as ARC RO-Crates, stores them, and syncs each to its GitLab repository.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.31.0-0"
