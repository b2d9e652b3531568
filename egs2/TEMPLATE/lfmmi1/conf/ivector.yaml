size: 100
gaussians: 512
