"""KI-Net (Xie et al., 2021)."""
