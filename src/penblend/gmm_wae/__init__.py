"""GMM-WAE (Ghabussi, Mou and Vechtomova 2019). Equations are numbered as in Ghabussi's thesis.

An autoencoder is trained so that each style's sentences encode to a Gaussian of that style. To
write, it decodes a draw from one Gaussian, or a weighted sum of draws from several.

gaussians.py   The prior (eq. 4.1), and blends (eq. 4.2). A mix is in corpus/styles/weights.py.
loss.py        J (eq. 4.4), from reconstruction (eq. 3.1) and the penalties.
penalties.py   The auxiliary KL (eq. 4.3), MMD (eq. 3.4, in mmd.py) and a VAE's KL (eq. 3.2).
network.py     The BiLSTM encoder. The LSTM is in decoder.py, and search.py writes with it (§4.3).
recipes.py     The method and its baselines (§4.4) as settings. baselines.py has their other parts.
style_space.py The Gaussians over a frozen pretrained model, which judge a default model's style.
"""
