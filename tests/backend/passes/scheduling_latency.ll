; On an in-order core, independent work fills the wait for a load. A load passes a store to another
; object or to another offset, but not one that may overlap it.
; run: --emit=mir -O1 --passes=mem2reg -mtune=sifive-u74
; check: function other_object
; check: second = flw
; check: fsw
; check: function other_offset
; check: second = flw
; check: fsw
; check: function unknown_pointer
; check: fsw
; check: second = flw
; check: function partial_overlap
; check: fsd
; check: second = flw
; An out-of-order core needs no help with such short blocks.
; run: --emit=mir -O1 --passes=mem2reg
; check: function other_object
; check: fsw
; check: second = flw
; check: function other_offset
@left = global float 1.0
@right = global float 2.0

define float @other_object(float %x) {
entry:
  %square = fmul float %x, %x
  store float %square, ptr @left
  %second = load float, ptr @right
  %result = fdiv float %second, %x
  ret float %result
}

define float @other_offset(ptr %p, float %x) {
entry:
  %square = fmul float %x, %x
  store float %square, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  %second = load float, ptr %q
  %result = fdiv float %second, %x
  ret float %result
}

define float @unknown_pointer(ptr %p, float %x) {
entry:
  %square = fmul float %x, %x
  store float %square, ptr %p
  %second = load float, ptr @right
  %result = fdiv float %second, %x
  ret float %result
}

define float @partial_overlap(ptr %p, float %x, double %wide) {
entry:
  %square = fmul double %wide, %wide
  store double %square, ptr %p
  %q = getelementptr i8, ptr %p, i64 4
  %second = load float, ptr %q
  %result = fdiv float %second, %x
  ret float %result
}
