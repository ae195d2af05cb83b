"""Measuring sellion: heads rendered at known poses."""
