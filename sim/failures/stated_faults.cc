#include "sim/failures/stated_faults.h"

#include <algorithm>
#include <span>
#include <utility>

namespace goodputsim::sim {
namespace {

class StatedAmongOthers final : public FaultStream {
 public:
  StatedAmongOthers(std::unique_ptr<FaultStream> others, std::span<const Fault> stated,
                    const IsSameFault& is_same)
      : others_(std::move(others)), left_(stated.rbegin(), stated.rend()), is_same_(is_same) {}

 private:
  void Fill(std::span<Fault> faults) override {
    for (Fault& fault : faults) {
      if (!left_.empty() && left_.back().time < others_->Peek()[0].time) {
        fault = left_.back();
        left_.pop_back();
        continue;
      }
      fault = others_->Next();
      if (left_.empty() || left_.back().time != fault.time) continue;
      std::erase_if(left_, [&](const Fault& stated) {
        return stated.time == fault.time && is_same_(fault, stated);
      });
    }
  }

  std::unique_ptr<FaultStream> others_;
  std::vector<Fault> left_;  // The next is at the back.
  const IsSameFault& is_same_;
};

class StatedFaults final : public FaultModel {
 public:
  StatedFaults(std::unique_ptr<FaultModel> others, std::vector<Fault> stated, IsSameFault is_same)
      : others_(std::move(others)), stated_(std::move(stated)), is_same_(std::move(is_same)) {
    std::ranges::stable_sort(stated_, {}, &Fault::time);
  }

  std::unique_ptr<FaultStream> Open(uint64_t seed, uint64_t replication) const override {
    return std::make_unique<StatedAmongOthers>(others_->Open(seed, replication), stated_, is_same_);
  }
  bool is_random() const override { return others_->is_random(); }

 private:
  std::unique_ptr<FaultModel> others_;
  std::vector<Fault> stated_;
  IsSameFault is_same_;
};

}  // namespace

std::unique_ptr<FaultModel> WithStatedFaults(std::unique_ptr<FaultModel> others,
                                             std::vector<Fault> stated, IsSameFault is_same) {
  return std::make_unique<StatedFaults>(std::move(others), std::move(stated), std::move(is_same));
}

}  // namespace goodputsim::sim
