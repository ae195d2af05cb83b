"""sellion's figures beside MediaPipe's. README.md in this folder states each protocol."""
