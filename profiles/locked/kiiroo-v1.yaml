id: kiiroo-v1
name: Kiiroo Pearl (first protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v1, at 8ecb259)

match:
  - {name: PEARL, endpoint: control}
endpoints:
  control:
    - {service: 49535343-fe7d-4ae5-8fa9-9fafd205e455, characteristic: 49535343-aca3-481c-91ec-d85e28a60318}
    - {service: 49535343-fe7d-4ae5-8fa9-9fafd205e455, characteristic: 49535343-8841-43f4-a8d4-ecbe34729bb3}
