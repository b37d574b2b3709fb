id: galaku
name: Galaku
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol galaku, at 8ecb259)

match:
  - name: [
      GX85, GX07, GX17, GX21, GX22, GX16, GX29, GX23, GX25, GX26, GK03, GX39, G321, G304, G331, G326, G335, G341,
      G355, G349, G407, G204, G171, G12D, G123, G336, G23A, A073, GLMT, G912, G901, G20B, K112, G202, K118, K107,
      G203, TXHL, TXMM, TXKL, K108, K109, KWL2, TFHL, TFMM, TFKL, K120, K12A, K12C, LL18, CYX2, RC31, MD19, QD48,
      BGSF, BGQS, AX05, DT01, BGZY, A531, YXSJ, G317, G312, G302, G320, G314, G315, G307, K311, G339, G354, G12B,
      G29C, G29D, GKML, G348, G913, G213, K113, G228, G310, TFF1, D358, G322, D402, G40A, G403, G43A, K12B, QCVW,
      QCSW, QCPW, SN80, BGCD, TFG1, GK27, GX27, GK25, AC695X_1(BLE), GX33, WSXK,
    ]
    endpoint: control
endpoints:
  control: {service: "1000", characteristic: "1001"}
