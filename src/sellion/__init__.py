"""sellion fits a 3D head to every face in photos and video."""
