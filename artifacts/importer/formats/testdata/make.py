"""Writes the files beside it. Each holds the 2×3 array of 0 to 5, stored in another order than C's."""

import numpy as np
import scipy.io
import torch

a = np.asfortranarray(np.arange(6.0).reshape(2, 3))
view = torch.tensor([9.0, *a.T.ravel()])[1:].reshape(3, 2).T
np.save("fortran.npy", a.astype(">i2"))
np.savez_compressed("deflated.npz", a=a, other=1j)
scipy.io.savemat("plain.mat", {"other": "text", "s": {"n": 1, "a": a}})
scipy.io.savemat("deflated.mat", {"other": "text", "s": {"n": 1, "a": a}}, do_compression=True)
torch.save({"s": {"a": view}, "other": range(3)}, "zipped.pt")
torch.save({"s": {"a": view}, "other": range(3)}, "old.pt", _use_new_zipfile_serialization=False)
