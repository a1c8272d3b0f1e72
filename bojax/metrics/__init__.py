"""The paper's criterion and panoptic quality."""
