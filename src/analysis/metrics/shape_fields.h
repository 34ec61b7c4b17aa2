#pragma once

// The columns of a launch shape, as `gpu-trace` names them.

#include "analysis/scope.h"

namespace kernlane {

inline void add_shape_fields(ResultTable& table, Priority priority) {
  table.add_fields({{"grid_x", "Grid", Unit::kId, priority},
                    {"grid_y", "", Unit::kId, priority, true},
                    {"grid_z", "", Unit::kId, priority, true},
                    {"block_x", "Block", Unit::kId, priority},
                    {"block_y", "", Unit::kId, priority, true},
                    {"block_z", "", Unit::kId, priority, true},
                    {"registers", "Regs", Unit::kCount, std::max(priority, Priority::kLow)},
                    {"shared_bytes", "Shared", Unit::kBytes, std::max(priority, Priority::kLow)}});
}

inline void add_shape(ResultTable& table, const Shapes& shapes, ShapeId shape,
                      bool with_grid = true) {
  if (!shape.valid()) return table.add_cells({{}, {}, {}, {}, {}, {}, {}, {}});
  for (const uint32_t size : shapes.grid[shape])
    table.add_cells({unless_zero(with_grid ? size : 0)});
  for (const uint32_t size : shapes.block[shape]) table.add_cells({unless_zero(size)});
  table.add_cells(
      {unless_zero(shapes.registers[shape]),
       int64_t{shapes.static_shared_bytes[shape]} + shapes.dynamic_shared_bytes[shape]});
}

}  // namespace kernlane
