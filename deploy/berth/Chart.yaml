apiVersion: v2
name: berth
description: Shows what a capacity change will do to a Kubernetes cluster, makes it safely, and remembers it
type: application
version: 0.1.0
appVersion: devel
