// Printed by test/eval/coefficients.py. A polynomial starts with its constant term.

#ifndef PRERUN_EVAL_KERNELS_COEFFICIENTS_H
#define PRERUN_EVAL_KERNELS_COEFFICIENTS_H

// clang-format off

/// (exp(x) - 1 - x) / x^2, in x from -0.3467 to 0.3467.
#define SINGLE_EXPM1 \
  0x1.0000000b96dcdp-1, 0x1.555555675b647p-3, 0x1.5554e8e4b096ep-5, 0x1.1110c61c7193dp-7, \
  0x1.6d43517bbba70p-10, 0x1.a151a73cdb417p-13

/// (log(1 + x) - x) / x^2, in x from -0.25 to 0.5.
#define SINGLE_LOG1P \
  -0x1.ffffffbefbddcp-2, 0x1.555555f0f185dp-2, -0x1.000066d38cd3ap-2, 0x1.999a0ee9e49d2p-3, \
  -0x1.55221c5ceb12ep-3, 0x1.242bc497f89f5p-3, -0x1.03dc2bc4dc680p-3, 0x1.e109567d605bdp-4, \
  -0x1.815e774f885cap-4, 0x1.4b60d6de65f8fp-5

/// (tanh(x) - x) / x^3, in x^2 from 0 to 0.5625.
#define SINGLE_TANH \
  -0x1.55555491ba688p-2, 0x1.1110499c49cdep-3, -0x1.b9d92ec8a6213p-5, 0x1.62340407c63e3p-6, \
  -0x1.0435558887144p-7, 0x1.f5e29d6ee5004p-10

/// (exp(x) - 1) / x, in x from -0.3467 to 0.3467.
#define SHORT_EXPM1 \
  0x1.fffffffff617cp-1, 0x1.00000028927eap-1, 0x1.5555557e89d65p-3, 0x1.5554ac9cf4f6ep-5, \
  0x1.1110a5f7ef3bap-7, 0x1.6d7577c4b5c03p-10, 0x1.a17e389f55a7fp-13

/// (exp(x) - 1 - x - x^2 / 2) / x^3, in x from -0.3467 to 0.3467.
#define LONG_EXPM1 \
  0x1.5555555555556p-3, 0x1.5555555555556p-5, 0x1.11111111109afp-7, 0x1.6c16c16c162cfp-10, \
  0x1.a01a01a7c758cp-13, 0x1.a01a01a6db5bfp-16, 0x1.71de0da1e62a8p-19, 0x1.27e4db5b813cfp-22, \
  0x1.af38c74713de8p-26, 0x1.1f7315c84991ap-29

/// 2 atanh(x) / x, in x^2 from 0 to 0.02945.
#define SHORT_ATANH \
  0x1.0000000004a29p+1, 0x1.555554dab698bp-1, 0x1.999a9cc11e6b3p-2, 0x1.2432b2d0aeb09p-2, \
  0x1.e3b1d1dbe3394p-3

/// 2 (atanh(x) - x) / x^3, in x^2 from 0 to 0.02945.
#define LONG_ATANH \
  0x1.5555555555555p-1, 0x1.9999999999a39p-2, 0x1.24924924769dfp-2, 0x1.c71c7201a6e8dp-3, \
  0x1.745cf8e5c8aeap-3, 0x1.3b1c3b96982a3p-3, 0x1.0fbdf5bf5c967p-3, 0x1.0c09e8e2dcf0ep-3

/// 2 (atanh(x) - x - x^3 / 3 - x^5 / 5) / x^7, in x^2 from 0 to 0.02945.
#define LONGEST_ATANH \
  0x1.2492492492497p-2, 0x1.c71c71c715383p-3, 0x1.745d17551bd97p-3, 0x1.3b13a51bd7ad5p-3, \
  0x1.1115a25417b60p-3, 0x1.e01f4d64a888fp-4, 0x1.d9cb84695df8fp-4

/// (atan(x) - x) / x^3, in x^2 from 0 to 0.1716.
#define SHORT_ATAN \
  -0x1.5555554c594cbp-2, 0x1.99997bc2d68acp-3, -0x1.248a36a2e23e8p-3, 0x1.c57fa3649a5b3p-4, \
  -0x1.615e67ed9043cp-4, 0x1.9e03d293ed898p-5

/// (atan(x) - x) / x^3, in x^2 from 0 to 0.1716.
#define LONG_ATAN \
  -0x1.5555555555555p-2, 0x1.9999999999955p-3, -0x1.249249248d9b6p-3, 0x1.c71c71c318cb3p-4, \
  -0x1.745d166193f3fp-4, 0x1.3b13933bac3f8p-4, -0x1.110e8e76f6b7fp-4, 0x1.e19a9e8b87dccp-5, \
  -0x1.ac7e574d0fb9cp-5, 0x1.74ee0f79b1174p-5, -0x1.1b5b47e97c90fp-5, 0x1.0b26af24bb6a8p-6

/// asin(x) / x, in x^2 from 0 to 0.25.
#define SHORT_ASIN \
  0x1.ffffffffe00eep-1, 0x1.5555565106367p-3, 0x1.3332912dc4823p-4, 0x1.6dde5955dca2cp-5, \
  0x1.ed188ce638e18p-6, 0x1.947dbb0c9b134p-6, 0x1.dde182d7b8cc3p-8, 0x1.1daf6d11360a9p-5

/// sin(x) / x, in x^2 from 0 to 2.47.
#define SHORT_SIN \
  0x1.ffffffffda504p-1, -0x1.5555554426689p-3, 0x1.11110bfc84ea5p-7, -0x1.a017ceb92cb15p-13, \
  0x1.716ff018e8035p-19, -0x1.9a65dbd18e992p-26

/// sqrt(pi) erf(x) / 2x, in x^2 from 0 to 15.4.
#define SHORT_ERF \
  0x1.fffffffffa3ebp-1, -0x1.55555552b5ed9p-2, 0x1.99999933a0675p-4, -0x1.86185b5b00520p-6, \
  0x1.2f68191d68645p-8, -0x1.8d2e180c2e389p-11, 0x1.c00e6fe17d3f6p-14, -0x1.bb963573a0e90p-17, \
  0x1.86b80ad6eb131p-20, -0x1.350481984d0d2p-23, 0x1.b8952ad16fb52p-27, -0x1.1a45f7ac3ae10p-30, \
  0x1.41a48b62a7b7dp-34, -0x1.401d9c5e51125p-38, 0x1.0fa0fa001aa9ap-42, -0x1.7d939edcb1b26p-47, \
  0x1.ac0d2e69bba20p-52, -0x1.6dfaeaca80a5cp-57, 0x1.bd70402e0d036p-63, -0x1.5640b6e1583fdp-69, \
  0x1.f1912bcd83d48p-77

/// 1 / (2 pi) in words of 64 bits, from its whole part on.
#define TURNS_PER_RADIAN \
  0x0, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158, \
  0x6dc91b8e909374b8, 0x1924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, \
  0x3a671c09ad17df90, 0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, \
  0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d, 0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, \
  0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea

// clang-format on

#endif // PRERUN_EVAL_KERNELS_COEFFICIENTS_H
