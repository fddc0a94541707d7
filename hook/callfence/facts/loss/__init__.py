"""What an effect would destroy permanently. Data counts as safe only when that is proven."""
