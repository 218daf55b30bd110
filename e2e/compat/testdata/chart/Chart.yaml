apiVersion: v2
name: shop
description: A chart with a part of each sort. Scripts copy it, and expand the namespace in crds/.
version: 1.0.0
