name: shop
bucket: day
dimensions:
  category: category
  platform: user.platform
  gender: user.gender
logs:
  visits:
    metrics:
      visitors: users()
      carters: users(WHERE action = 'cart')
      views: count(WHERE action = 'view')
  orders:
    metrics:
      buyers: users()
      orders: count()
      revenue: sum(amount)
derived:
  conversion: buyers / visitors
  basket: revenue / orders
  abandoners: carters ANDNOT buyers
