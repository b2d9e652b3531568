size: 50
gaussians: 256
