id: kgoal-boost
name: KGoal Boost
lock_only: body
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kgoal-boost, at 8ecb259)
left_out:
  - models: KGoal Boost
    why: The source lists only its pressure sensor, and no frame that drives or stops it.

match:
  - {name: Boost, endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 8e7c6065-7656-17ad-1b41-b53d1a548e0d, characteristic: 10c2be2d-d2d5-b7a8-5f42-e2468c9ebbf5}
