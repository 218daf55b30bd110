apiVersion: v2
name: muster
description: A muster hub, controller or agent
type: application
version: 0.1.0
