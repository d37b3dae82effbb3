"""Between QGIS and the core. Each folder imports only from those before it in docs/architecture.md."""
