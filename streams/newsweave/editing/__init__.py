"""Editors' corrections: merging, splitting, moving and naming."""
