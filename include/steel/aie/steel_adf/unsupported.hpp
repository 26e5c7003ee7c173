// Parts of ADF that steel lacks. Using one is a compile error that names it.
#pragma once

#define STEEL_ADF_LACKS(what) __attribute__((unavailable("steel does not support " what)))

struct STEEL_ADF_LACKS("packet streams") input_pktstream;
struct STEEL_ADF_LACKS("packet streams") output_pktstream;
#ifndef __AIENGINE__
struct STEEL_ADF_LACKS("80-bit complex accumulators") cacc80;
#endif

namespace adf {

struct STEEL_ADF_LACKS("packet streams") pktstream;
struct STEEL_ADF_LACKS("tiling parameters") tiling_parameters;
struct STEEL_ADF_LACKS("event profiling") event;
STEEL_ADF_LACKS("relative locations") void relative_offset(...);

template <class...>
inline constexpr bool supported = false;
template <auto...>
struct Values;

template <unsigned Ways>
struct pktsplit {
  static_assert(supported<Values<Ways>>, "steel does not support adf::pktsplit");
};
template <unsigned Ways>
struct pktmerge {
  static_assert(supported<Values<Ways>>, "steel does not support adf::pktmerge");
};
template <class T>
struct shared_buffer {
  static_assert(supported<T>, "steel does not support adf::shared_buffer");
};
template <class T>
struct external_buffer {
  static_assert(supported<T>, "steel does not support adf::external_buffer");
};

namespace simulation {
template <unsigned Inputs, unsigned Outputs>
struct platform {
  static_assert(supported<Values<Inputs, Outputs>>,
                "steel does not support adf::simulation::platform; use input_plio and output_plio");
};
}  // namespace simulation

}  // namespace adf
