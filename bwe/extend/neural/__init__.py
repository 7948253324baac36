"""The network extenders `net`, `net_asr` and `net_live`. Only `training` and the losses import PyTorch.

A TDNN predicts the log power density of each of a few bands every 10 ms, which scales that band's fixed carrier. The
sum is added to the interpolated input. One network serves every channel.
"""
