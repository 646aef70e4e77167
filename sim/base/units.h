// Distinct types for time, size, bandwidth and identity, so that they cannot be mixed up.
//
//   Duration t = TimeToSend(Bytes(1'000'000'000), Bandwidth(50e9));  // t.seconds() == 0.02
#pragma once

#include <cmath>
#include <compare>
#include <cstddef>
#include <cstdint>

namespace goodputsim {

// Time in whole ticks: a span, or an instant counted from the start. Arithmetic saturates at
// Never(), so an overflow stays visible, and whoever runs the clock reports it as an error.
template <int64_t kTicksPerSecond>
class Ticks {
 public:
  constexpr Ticks() = default;
  static constexpr Ticks FromTicks(int64_t ticks) { return Ticks(ticks < kNever ? ticks : kNever); }
  static constexpr Ticks Never() { return Ticks(kNever); }
  // Rounds to the nearest tick. Infinity, NaN and all beyond the clock's range become Never().
  static constexpr Ticks Seconds(double seconds) {
    return NearestTick(seconds * static_cast<double>(kTicksPerSecond));
  }
  static constexpr Ticks NearestTick(double ticks) {
    if (!(ticks < static_cast<double>(kNever))) return Never();
    const auto whole = static_cast<int64_t>(ticks);
    const double rest = ticks - static_cast<double>(whole);
    return FromTicks(whole + (rest >= 0.5 ? 1 : 0) - (rest <= -0.5 ? 1 : 0));
  }

  constexpr int64_t ticks() const { return ticks_; }
  constexpr double seconds() const {
    return static_cast<double>(ticks_) / static_cast<double>(kTicksPerSecond);
  }
  constexpr bool never() const { return ticks_ == kNever; }

  friend constexpr auto operator<=>(Ticks, Ticks) = default;
  friend constexpr Ticks operator+(Ticks a, Ticks b) { return FromTicks(a.ticks_ + b.ticks_); }
  friend constexpr Ticks operator-(Ticks a, Ticks b) { return FromTicks(a.ticks_ - b.ticks_); }
  constexpr Ticks& operator+=(Ticks other) { return *this = *this + other; }
  constexpr Ticks& operator-=(Ticks other) { return *this = *this - other; }
  constexpr Ticks Times(int64_t count) const {
    int64_t product = 0;
    return __builtin_mul_overflow(ticks_, count, &product) ? Never() : FromTicks(product);
  }
  constexpr Ticks Scaled(double factor) const {
    return factor == 1 ? *this : Seconds(seconds() * factor);
  }

 private:
  // Half the integer's range, so that one addition cannot wrap.
  static constexpr int64_t kNever = INT64_MAX / 2;
  constexpr explicit Ticks(int64_t ticks) : ticks_(ticks) {}
  int64_t ticks_ = 0;
};

// Time within a step: picoseconds, up to 53 days.
using Duration = Ticks<1'000'000'000'000>;
// Time within a run: nanoseconds, up to 146 years.
using RunDuration = Ticks<1'000'000'000>;

class Bytes {
 public:
  constexpr Bytes() = default;
  constexpr explicit Bytes(int64_t count) : count_(count) {}
  // Rounds to whole bytes and saturates at 2^62.
  static Bytes Round(double count) { return Bytes(std::llround(std::fmin(count, 0x1p62))); }

  constexpr int64_t count() const { return count_; }
  constexpr double value() const { return static_cast<double>(count_); }

  friend constexpr auto operator<=>(Bytes, Bytes) = default;
  friend constexpr Bytes operator+(Bytes a, Bytes b) { return Bytes(a.count_ + b.count_); }
  friend constexpr Bytes operator-(Bytes a, Bytes b) { return Bytes(a.count_ - b.count_); }
  constexpr Bytes& operator+=(Bytes other) { return *this = *this + other; }
  Bytes Scaled(double factor) const { return Round(value() * factor); }

 private:
  int64_t count_ = 0;
};

// A rate in one direction.
class Bandwidth {
 public:
  constexpr Bandwidth() = default;
  constexpr explicit Bandwidth(double bytes_per_s) : bytes_per_s_(bytes_per_s) {}
  static constexpr Bandwidth Unlimited() { return Bandwidth(__builtin_inf()); }

  constexpr double bytes_per_s() const { return bytes_per_s_; }
  constexpr Bandwidth Scaled(double factor) const { return Bandwidth(bytes_per_s_ * factor); }
  friend constexpr auto operator<=>(Bandwidth, Bandwidth) = default;

 private:
  double bytes_per_s_ = 0;
};

constexpr Duration TimeToSend(Bytes size, Bandwidth rate) {
  return size.count() == 0 ? Duration() : Duration::Seconds(size.value() / rate.bytes_per_s());
}

// Identifiers are indices into flat arrays: `links[Index(link)]`, `MakeId<LinkId>(3)`.
enum class RankId : int32_t {};
enum class LinkId : int32_t {};
enum class AcceleratorId : int32_t {};
enum class NodeId : int32_t {};

template <typename Id>
constexpr size_t Index(Id id) {
  return static_cast<size_t>(id);
}

template <typename Id, typename Integer>
constexpr Id MakeId(Integer index) {
  return static_cast<Id>(index);
}

}  // namespace goodputsim
