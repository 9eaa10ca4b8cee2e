name: zones
