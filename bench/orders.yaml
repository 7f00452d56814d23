name: products
bucket: day
dimensions:
  sku: sku
logs:
  orders:
    metrics:
      revenue: sum(cents)
      buyers: users()
