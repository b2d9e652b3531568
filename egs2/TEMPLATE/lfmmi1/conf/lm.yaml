order: 3
