// Each channel's numbers go through the chain, link by link, and must keep three limits.
//
// - The shift stays small. In (y - 1e6) / 41, the subtraction is exact where y is near 1e6, but
//   y / 41 has lost the digits that the result needs.
// - No addend vanishes beside the shift before it. (y + 1) + 1e-8 is not zero at y = -1.
// - The shift does not cancel. (y + 512) - 512 rounds y on purpose.
//
// New numbers in f16 and bf16 must also be exact. A rounded weight costs little where the sums
// round too, but they do not for inputs such as a one-hot vector, and the inputs are not known.

#include "passes/transforms/absorb/accuracy.h"

#include "passes/transforms/absorb/formula.h"
#include "passes/transforms/absorb/numbers.h"

#include <float.h>
#include <math.h>

/// These leave room for the batch norms of trained networks, whose means reach about 100.
static const double largestShift = 0x1p10, mostCancellation = 0x1p8, leastAddend = 0x1p-18;

/// A shift below this in every channel is taken for a guard against zero, such as an epsilon.
static const double largestGuard = 0x1p-12;

/// What the links so far make of a sum y that started from some bias: y * scale + shift.
typedef struct {
  double scale, shift;
  /// The bias after the scale, and the largest shift along the way after the scales that follow it.
  double bias, peak;
  bool hasZeroFactor;
} Channel;

static void multiply(Channel *channel, double factor, double divisor) {
  *channel = (Channel){channel->scale * factor / divisor, channel->shift * factor / divisor,
                       channel->bias * factor / divisor, fabs(channel->peak * factor / divisor),
                       channel->hasZeroFactor || factor == 0};
}

/// `working` is the format in which the numbers are combined.
static Reason applyLink(const FloatFormat *working, LinkKind kind, double term, Channel *channel) {
  if (kind == LINK_NEGATE || kind == LINK_SUBTRACT_FROM)
    multiply(channel, -1, 1);
  if (kind == LINK_MULTIPLY || kind == LINK_DIVIDE)
    multiply(channel, kind == LINK_MULTIPLY ? term : 1, kind == LINK_DIVIDE ? term : 1);
  double addend = kind == LINK_SUBTRACT                            ? -term
                  : kind == LINK_ADD || kind == LINK_SUBTRACT_FROM ? term
                                                                   : 0;
  bool losesAddend = addend != 0 && fabs(addend) < fabs(channel->shift) * leastAddend;
  channel->shift += addend;
  channel->peak = fmax(channel->peak, fabs(channel->shift));

  double largest = largestFinite(working), scale = fabs(channel->scale);
  if (!isfinite(term) || !(scale <= largest && fabs(channel->bias) <= largest) ||
      (scale < smallestNormal(working) && !channel->hasZeroFactor))
    return REASON_RANGE;
  return losesAddend || fabs(channel->shift) > largestShift ? REASON_PRECISION : REASON_NONE;
}

/// The formats of a chain and its targets, which are slow to look up for each channel.
typedef struct {
  const FloatFormat *element, *working, *filter, *bias, *shift;
} ChainFormats;

/// True for f32 and f64. With `isFactor`, it must leave every number exact that it multiplies.
static bool fitsExactly(const FloatFormat *format, double number, bool isFactor) {
  if (format->mantissaBits >= FLT_MANT_DIG - 1 || number == 0)
    return true;
  int exponent;
  double significand = ldexp(frexp(number, &exponent), isFactor ? 1 : format->mantissaBits + 1);
  return significand == trunc(significand) && fabs(number) >= smallestNormal(format);
}

static Reason checkEnd(const ChainFormats *formats, const Channel *channel) {
  if (fabs(channel->bias) > largestFinite(formats->bias))
    return REASON_RANGE;
  if (!fitsExactly(formats->filter, channel->scale, true) ||
      !fitsExactly(formats->bias, channel->bias, false) ||
      !fitsExactly(formats->shift, channel->shift, false))
    return REASON_PRECISION;
  // bf16 has so few digits that a smaller shift already rounds the fraction away.
  double most = fmin(mostCancellation, (double)smallestNormalBits(formats->element) / 4);
  return channel->peak > most * fmax(fabs(channel->shift), fabs(channel->scale)) ? REASON_PRECISION
                                                                                 : REASON_NONE;
}

/// `numbers` has each link's term, and then the bias. An entry without a buffer is zero.
static Reason checkChannels(const Chain *chain, const Numbers *numbers,
                            const ChainTargets *targets) {
  bool shiftsBias = targets->shiftsBias;
  MlirType element = elementOfChain(chain);
  ChainFormats formats = {floatFormatOf(element), floatFormatOf(workingTypeOf(element)),
                          floatFormatOf(targets->filter), floatFormatOf(targets->bias),
                          floatFormatOf(shiftsBias ? targets->bias : targets->addend)};
  ptrdiff_t numLinks = arrlen(chain->links);
  int64_t numChannels = 1;
  for (ptrdiff_t i = 0; i <= numLinks; ++i)
    numChannels = maxInt(numChannels, numbers[i].count);
  bool hasShift = false, hasLargeShift = false;
  for (int64_t c = 0; c < numChannels; ++c) {
    double bias = numbers[numLinks].buffer ? numberAt(&numbers[numLinks], c) : 0;
    Channel channel = {1, shiftsBias ? bias : 0, bias, shiftsBias ? fabs(bias) : 0, false};
    Reason reason = REASON_NONE;
    for (ptrdiff_t i = 0; !reason && i < numLinks; ++i)
      reason = applyLink(formats.working, chain->links[i].kind,
                         numbers[i].buffer ? numberAt(&numbers[i], c) : 0, &channel);
    reason = reason ? reason : checkEnd(&formats, &channel);
    if (reason)
      return reason;
    hasShift |= channel.shift != 0;
    hasLargeShift |= channel.peak > fabs(channel.scale) * largestGuard;
  }
  // Sums that started from a guard would lose it at their first large product.
  return shiftsBias && hasShift && !hasLargeShift ? REASON_PRECISION : REASON_NONE;
}

Reason checkChainAccuracy(Trial *trial, const Chain *chain, const BroadcastSource *bias,
                          const ChainTargets *targets) {
  ptrdiff_t numLinks = arrlen(chain->links);
  Numbers *numbers = allocate((size_t)numLinks + 1, sizeof(Numbers));
  Reason reason = bias ? numbersOfBroadcastSource(trial, bias, &numbers[numLinks]) : REASON_NONE;
  for (ptrdiff_t i = 0; !reason && i < numLinks; ++i)
    if (chain->links[i].kind != LINK_NEGATE)
      reason = numbersOfBroadcastSource(trial, &chain->links[i].broadcast, &numbers[i]);
  reason = reason ? reason : checkChannels(chain, numbers, targets);
  for (ptrdiff_t i = 0; i <= numLinks; ++i)
    bufferRelease(numbers[i].buffer);
  free(numbers);
  return reason;
}
