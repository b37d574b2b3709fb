id: foreo-bear
name: Foreo BEAR
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol foreo, at 8ecb259)
left_out:
  - models: [Foreo BEAR, Foreo BEAR mini, Foreo BEAR 2, Foreo BEAR 2 go, Foreo BEAR 2 eyes, Foreo BEAR 2 body]
    why: It has an electrical output, and no frame is known to keep that off or to end it.

match:
  - {name: [BEAR, BEAR_MINI, BEAR MINI, BEAR2, BEAR 2, BEAR2go, BEAR2body, BEAR2eyes], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
