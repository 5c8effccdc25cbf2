"""Emb2Emb (Mai et al. 2020) rewrites as Dec(Phi(Enc(x))), and trains only the mapping Phi.

The autoencoder is any frozen `Codec` (codec.py), so the data is encoded once (stored_vectors.py).
offsetnet.py holds the kinds of Phi, and losses.py what it learns from: a distance, a classifier of
style (classifier.py), and a discriminator that keeps its vectors decodable (adversary.py).
network.py joins the three networks, fitting.py trains them, and mapping.py is what a user holds.
fgim.py refines an answer. slotwise.py, stored_slots.py and the autoencoder bottleneck/ are ours,
as is landing.py, where the mean offset judges the style of a chat model's rewrites.
The paper's autoencoder and three Seq2Seq baselines are `dae`, `seq2seq` and `seq2seq-mlp` in
tiny/recipes.py; the fourth is `loss=tokens`. Formulas cite the authors' slides by their titles.
"""
