"""Transfer from another language through speech translation (Wang, Pino and Gu, 2020)."""
