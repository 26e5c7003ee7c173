module {
  aie.device(npu2) {
    %shim_0_0 = aie.tile(0, 0)
    %tile_0_2 = aie.tile(0, 2) {allocation_scheme = "basic-sequential"}
    aie.flow(%shim_0_0, DMA : 0, %tile_0_2, DMA : 0)
    aie.flow(%tile_0_2, DMA : 0, %shim_0_0, DMA : 0)
    aie.shim_dma_allocation @"in_0_fill0"(%shim_0_0, MM2S, 0)
    aie.shim_dma_allocation @"out_0_drain0"(%shim_0_0, S2MM, 0)
    %gain_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32576 : i32, sym_name = "gain_0_2_buf0"} : memref<16xi32>
    %in_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32640 : i32, sym_name = "in_0_2_buf0"} : memref<8xi32>
    %in_0_2_buf1 = aie.buffer(%tile_0_2) {address = 32704 : i32, sym_name = "in_0_2_buf1"} : memref<8xi32>
    %in_0_2_buf2 = aie.buffer(%tile_0_2) {address = 32768 : i32, sym_name = "in_0_2_buf2"} : memref<8xi32>
    %out_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32832 : i32, sym_name = "out_0_2_buf0"} : memref<12xi32>
    %out_0_2_buf1 = aie.buffer(%tile_0_2) {address = 32896 : i32, sym_name = "out_0_2_buf1"} : memref<12xi32>
    %table_0_2_buf0 = aie.buffer(%tile_0_2) {address = 32960 : i32, sym_name = "table_0_2_buf0"} : memref<8xi16> = dense<"0x0100FEFF0400F8FF1000E0FF400080FF">
    %in_0_2_free0 = aie.lock(%tile_0_2, 0) {init = 3 : i32, sym_name = "in_0_2_free0"}
    %in_0_2_full1 = aie.lock(%tile_0_2, 1) {init = 0 : i32, sym_name = "in_0_2_full1"}
    %out_0_2_free2 = aie.lock(%tile_0_2, 2) {init = 2 : i32, sym_name = "out_0_2_free2"}
    %out_0_2_full3 = aie.lock(%tile_0_2, 3) {init = 0 : i32, sym_name = "out_0_2_full3"}
    %dma_0_2 = aie.mem(%tile_0_2) {
      %ch0 = aie.dma_start(S2MM, 0, ^ch0_0, ^next0)
    ^ch0_0:
      aie.use_lock(%in_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%in_0_2_buf0 : memref<8xi32>, 0, 8)
      aie.use_lock(%in_0_2_full1, Release, 1)
      aie.next_bd ^ch0_1
    ^ch0_1:
      aie.use_lock(%in_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%in_0_2_buf1 : memref<8xi32>, 0, 8)
      aie.use_lock(%in_0_2_full1, Release, 1)
      aie.next_bd ^ch0_2
    ^ch0_2:
      aie.use_lock(%in_0_2_free0, AcquireGreaterEqual, 1)
      aie.dma_bd(%in_0_2_buf2 : memref<8xi32>, 0, 8)
      aie.use_lock(%in_0_2_full1, Release, 1)
      aie.next_bd ^ch0_0
    ^next0:
      %ch1 = aie.dma_start(MM2S, 0, ^ch1_0, ^next1)
    ^ch1_0:
      aie.use_lock(%out_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%out_0_2_buf0 : memref<12xi32>, 0, 12)
      aie.use_lock(%out_0_2_free2, Release, 1)
      aie.next_bd ^ch1_1
    ^ch1_1:
      aie.use_lock(%out_0_2_full3, AcquireGreaterEqual, 1)
      aie.dma_bd(%out_0_2_buf1 : memref<12xi32>, 0, 12)
      aie.use_lock(%out_0_2_free2, Release, 1)
      aie.next_bd ^ch1_0
    ^next1:
      aie.end
    }
    %core_0_2 = aie.core(%tile_0_2) {
      %c-1_i32 = arith.constant -1 : i32
      %c-2147483648_i32 = arith.constant -2147483648 : i32
      %c0_i32 = arith.constant 0 : i32
      %c0_i8 = arith.constant 0 : i8
      %c0_index = arith.constant 0 : index
      %c0x00000000_f32 = arith.constant 0x00000000 : f32
      %c0x3F800000_f32 = arith.constant 0x3F800000 : f32
      %c0x437F0000_f32 = arith.constant 0x437F0000 : f32
      %c0x4F000000_f32 = arith.constant 0x4F000000 : f32
      %c0xCF000000_f32 = arith.constant 0xCF000000 : f32
      %c10_i32 = arith.constant 10 : i32
      %c11_i32 = arith.constant 11 : i32
      %c1_i32 = arith.constant 1 : i32
      %c1_index = arith.constant 1 : index
      %c200_i32 = arith.constant 200 : i32
      %c2147483647_i32 = arith.constant 2147483647 : i32
      %c255_i8 = arith.constant 255 : i8
      %c2_i32 = arith.constant 2 : i32
      %c31_i32 = arith.constant 31 : i32
      %c32_i64 = arith.constant 32 : i64
      %c3_i32 = arith.constant 3 : i32
      %c4_i32 = arith.constant 4 : i32
      %c5_i32 = arith.constant 5 : i32
      %c63_i64 = arith.constant 63 : i64
      %c6_i32 = arith.constant 6 : i32
      %c7_i32 = arith.constant 7 : i32
      %c8_i32 = arith.constant 8 : i32
      %c9223372036854775807_index = arith.constant 9223372036854775807 : index
      %c9_i32 = arith.constant 9 : i32
      %0, %1, %2, %3 = scf.for %4 = %c0_index to %c9223372036854775807_index step %c1_index iter_args(%5 = %c0_i32, %6 = %c0_i32, %7 = %c0_i32, %8 = %c0_i32) -> (i32, i32, i32, i32) {
        %9, %10, %11, %12 = scf.for %13 = %c0_i32 to %c200_i32 step %c1_i32 iter_args(%14 = %5, %15 = %6, %16 = %7, %17 = %8) -> (i32, i32, i32, i32) : i32 {
          scf.for %18 = %14 to %c2_i32 step %c1_i32 : i32 {
            aie.use_lock(%in_0_2_full1, AcquireGreaterEqual, 1)
          }
          %19 = arith.cmpi slt, %14, %c2_i32 : i32
          %20 = arith.select %19, %c2_i32, %14 : i32
          %21 = memref.load %gain_0_2_buf0[%c0_index] : memref<16xi32>
          %22 = arith.bitcast %21 : i32 to f32
          %23 = arith.index_cast %16 : i32 to index
          %24 = scf.index_switch %23 -> memref<8xi32>
          case 0 { scf.yield %in_0_2_buf0 : memref<8xi32> }
          case 1 { scf.yield %in_0_2_buf1 : memref<8xi32> }
          default { scf.yield %in_0_2_buf2 : memref<8xi32> }
          %25 = arith.addi %16, %c1_i32 : i32
          %26 = arith.cmpi slt, %25, %c3_i32 : i32
          %27 = arith.subi %25, %c3_i32 : i32
          %28 = arith.select %26, %25, %27 : i32
          %29 = arith.index_cast %28 : i32 to index
          %30 = scf.index_switch %29 -> memref<8xi32>
          case 0 { scf.yield %in_0_2_buf0 : memref<8xi32> }
          case 1 { scf.yield %in_0_2_buf1 : memref<8xi32> }
          default { scf.yield %in_0_2_buf2 : memref<8xi32> }
          scf.for %31 = %15 to %c1_i32 step %c1_i32 : i32 {
            aie.use_lock(%out_0_2_free2, AcquireGreaterEqual, 1)
          }
          %32 = arith.cmpi slt, %15, %c1_i32 : i32
          %33 = arith.select %32, %c1_i32, %15 : i32
          %34 = arith.index_cast %17 : i32 to index
          %35 = scf.index_switch %34 -> memref<12xi32>
          case 0 { scf.yield %out_0_2_buf0 : memref<12xi32> }
          default { scf.yield %out_0_2_buf1 : memref<12xi32> }
          %36 = arith.index_cast %c0_i32 : i32 to index
          %37 = memref.load %24[%36] : memref<8xi32>
          %38 = arith.index_cast %c1_i32 : i32 to index
          %39 = memref.load %30[%38] : memref<8xi32>
          %40 = arith.sitofp %37 : i32 to f32
          %41 = arith.mulf %22, %40 : f32
          %42 = scf.for %43 = %c0_i32 to %c8_i32 step %c1_i32 iter_args(%44 = %c0_i32) -> (i32) : i32 {
            %45 = arith.index_cast %43 : i32 to index
            %46 = memref.load %30[%45] : memref<8xi32>
            %47 = arith.cmpi slt, %46, %37 : i32
            %48 = scf.if %47 -> (i32) {
              %50 = arith.index_cast %43 : i32 to index
              %51 = memref.load %table_0_2_buf0[%50] : memref<8xi16>
              %52 = arith.extsi %51 : i16 to i32
              %53 = arith.addi %52, %44 : i32
              scf.yield %53 : i32
            } else { scf.yield %44 : i32 }
            scf.yield %48 : i32
          }
          %54 = arith.index_cast %c0_i32 : i32 to index
          memref.store %42, %35[%54] : memref<12xi32>
          %55 = arith.cmpi eq, %39, %c0_i32 : i32
          %56 = arith.select %55, %c1_i32, %39 : i32
          %57 = arith.cmpi eq, %39, %c-1_i32 : i32
          %58 = arith.subi %c0_i32, %37 : i32
          %59 = arith.select %57, %58, %37 : i32
          %60 = arith.select %57, %c1_i32, %56 : i32
          %61 = arith.divsi %59, %60 : i32
          %62 = arith.select %55, %c0_i32, %61 : i32
          %63 = arith.index_cast %c1_i32 : i32 to index
          memref.store %62, %35[%63] : memref<12xi32>
          %64 = arith.cmpi eq, %39, %c0_i32 : i32
          %65 = arith.select %64, %c1_i32, %39 : i32
          %66 = arith.cmpi eq, %39, %c-1_i32 : i32
          %67 = arith.subi %c0_i32, %37 : i32
          %68 = arith.select %66, %67, %37 : i32
          %69 = arith.select %66, %c1_i32, %65 : i32
          %70 = arith.remsi %68, %69 : i32
          %71 = arith.select %64, %37, %70 : i32
          %72 = arith.index_cast %c2_i32 : i32 to index
          memref.store %71, %35[%72] : memref<12xi32>
          %73 = arith.divsi %37, %c7_i32 : i32
          %74 = arith.cmpi eq, %39, %c0_i32 : i32
          %75 = arith.select %74, %c1_i32, %39 : i32
          %76 = arith.divui %37, %75 : i32
          %77 = arith.select %74, %c0_i32, %76 : i32
          %78 = arith.addi %73, %77 : i32
          %79 = arith.index_cast %c3_i32 : i32 to index
          memref.store %78, %35[%79] : memref<12xi32>
          %80 = arith.andi %c3_i32, %c31_i32 : i32
          %81 = arith.shrui %37, %80 : i32
          %82 = arith.andi %39, %c31_i32 : i32
          %83 = arith.shrsi %37, %82 : i32
          %84 = arith.andi %39, %c31_i32 : i32
          %85 = arith.shli %37, %84 : i32
          %86 = arith.xori %83, %85 : i32
          %87 = arith.xori %81, %86 : i32
          %88 = arith.index_cast %c4_i32 : i32 to index
          memref.store %87, %35[%88] : memref<12xi32>
          %89 = arith.cmpi ult, %37, %39 : i32
          %90 = arith.select %89, %39, %37 : i32
          %91 = arith.cmpi slt, %39, %37 : i32
          %92 = arith.select %91, %39, %37 : i32
          %93 = arith.subi %92, %90 : i32
          %94 = arith.index_cast %c5_i32 : i32 to index
          memref.store %93, %35[%94] : memref<12xi32>
          %95 = arith.fptosi %41 : f32 to i32
          %96 = arith.cmpf oge, %41, %c0x4F000000_f32 : f32
          %97 = arith.select %96, %c2147483647_i32, %95 : i32
          %98 = arith.cmpf ole, %41, %c0xCF000000_f32 : f32
          %99 = arith.select %98, %c-2147483648_i32, %97 : i32
          %100 = arith.cmpf uno, %41, %c0x00000000_f32 : f32
          %101 = arith.select %100, %c0_i32, %99 : i32
          %102 = arith.index_cast %c6_i32 : i32 to index
          memref.store %101, %35[%102] : memref<12xi32>
          %103 = arith.subf %41, %c0x3F800000_f32 : f32
          %104 = arith.fptoui %103 : f32 to i8
          %105 = arith.cmpf oge, %103, %c0x437F0000_f32 : f32
          %106 = arith.select %105, %c255_i8, %104 : i8
          %107 = arith.cmpf ole, %103, %c0x00000000_f32 : f32
          %108 = arith.select %107, %c0_i8, %106 : i8
          %109 = arith.cmpf uno, %103, %c0x00000000_f32 : f32
          %110 = arith.select %109, %c0_i8, %108 : i8
          %111 = arith.extui %110 : i8 to i32
          %112 = arith.index_cast %c7_i32 : i32 to index
          memref.store %111, %35[%112] : memref<12xi32>
          %113 = arith.sitofp %39 : i32 to f32
          %114 = arith.divf %41, %113 : f32
          %115 = arith.truncf %114 : f32 to bf16
          %116 = arith.extf %115 : bf16 to f32
          %117 = arith.fptosi %116 : f32 to i32
          %118 = arith.cmpf oge, %116, %c0x4F000000_f32 : f32
          %119 = arith.select %118, %c2147483647_i32, %117 : i32
          %120 = arith.cmpf ole, %116, %c0xCF000000_f32 : f32
          %121 = arith.select %120, %c-2147483648_i32, %119 : i32
          %122 = arith.cmpf uno, %116, %c0x00000000_f32 : f32
          %123 = arith.select %122, %c0_i32, %121 : i32
          %124 = arith.index_cast %c8_i32 : i32 to index
          memref.store %123, %35[%124] : memref<12xi32>
          %125 = arith.andi %37, %39 : i32
          %126 = arith.ori %37, %39 : i32
          %127 = arith.cmpf une, %41, %c0x00000000_f32 : f32
          %128 = arith.cmpi sle, %37, %39 : i32
          %129 = arith.andi %127, %128 : i1
          %130 = arith.select %129, %126, %125 : i32
          %131 = arith.index_cast %c9_i32 : i32 to index
          memref.store %130, %35[%131] : memref<12xi32>
          %132 = arith.extsi %39 : i32 to i64
          %133 = arith.extsi %37 : i32 to i64
          %134 = arith.muli %132, %133 : i64
          %135 = arith.andi %c32_i64, %c63_i64 : i64
          %136 = arith.shrsi %134, %135 : i64
          %137 = arith.trunci %136 : i64 to i32
          %138 = arith.index_cast %c10_i32 : i32 to index
          memref.store %137, %35[%138] : memref<12xi32>
          %139 = arith.cmpi eq, %37, %39 : i32
          %140 = arith.extui %139 : i1 to i32
          %141 = arith.trunci %37 : i32 to i8
          %142 = arith.extsi %141 : i8 to i32
          %143 = arith.addi %140, %142 : i32
          %144 = arith.index_cast %c11_i32 : i32 to index
          memref.store %143, %35[%144] : memref<12xi32>
          aie.use_lock(%in_0_2_free0, Release, 1)
          %145 = arith.subi %20, %c1_i32 : i32
          %146 = arith.addi %16, %c1_i32 : i32
          %147 = arith.cmpi slt, %146, %c3_i32 : i32
          %148 = arith.subi %146, %c3_i32 : i32
          %149 = arith.select %147, %146, %148 : i32
          aie.use_lock(%out_0_2_full3, Release, 1)
          %150 = arith.subi %33, %c1_i32 : i32
          %151 = arith.addi %17, %c1_i32 : i32
          %152 = arith.cmpi slt, %151, %c2_i32 : i32
          %153 = arith.subi %151, %c2_i32 : i32
          %154 = arith.select %152, %151, %153 : i32
          scf.yield %145, %150, %149, %154 : i32, i32, i32, i32
        }
        %155 = memref.load %gain_0_2_buf0[%c0_index] : memref<16xi32>
        %156 = arith.bitcast %155 : i32 to f32
        aie.use_lock(%in_0_2_free0, Release, 1)
        %157 = arith.subi %9, %c1_i32 : i32
        %158 = arith.addi %11, %c1_i32 : i32
        %159 = arith.cmpi slt, %158, %c3_i32 : i32
        %160 = arith.subi %158, %c3_i32 : i32
        %161 = arith.select %159, %158, %160 : i32
        scf.yield %157, %10, %161, %12 : i32, i32, i32, i32
      }
      aie.end
    } {stack_size = 32576 : i32} loc("9 <a href=\22x\22>&\5C '\0A\FF \C3\A9")
    aie.runtime_sequence @"main"(%arg0 : memref<1608xi32>, %arg1 : memref<2400xi32>) {
      aiex.npu.rtp_write(@gain_0_2_buf0, 0, 1069547520)
      %task0 = aiex.dma_configure_task_for @"in_0_fill0" {
        aie.dma_bd(%arg0 : memref<1608xi32>, 0, 1608) {bd_id = 8 : i32}
        aie.end
      }
      aiex.dma_start_task(%task0)
      %task1 = aiex.dma_configure_task_for @"out_0_drain0" {
        aie.dma_bd(%arg1 : memref<2400xi32>, 0, 2400) {bd_id = 0 : i32}
        aie.end
      } {issue_token = true}
      aiex.dma_start_task(%task1)
      aiex.dma_await_task(%task1)
    }
  }
}
