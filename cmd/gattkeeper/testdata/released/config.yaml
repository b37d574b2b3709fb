radio: demo
access: none
max-output-percent: 30
max-duration-seconds: 60
max-continuous-seconds: 600
session-idle-seconds: 30
