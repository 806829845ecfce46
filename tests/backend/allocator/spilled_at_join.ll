; %count lives in its slot, and only one arm updates it. The other arm must not reload it for the
; join, only for the back edge to store it again.
; run: -S --target=x86_64 -O1 --passes=dce --minimum-registers --verify-each
; check: # head
; check-not: (%rsp)
; check: # update
; check: # latch
; check-not: (%rsp)
; check: # done
define i32 @count_rises(ptr %p) {
entry:
  br label %head
head:
  %count = phi i32 [ 0, %entry ], [ %merged, %latch ]
  %node = phi ptr [ %p, %entry ], [ %next, %latch ]
  %w = load i32, ptr %node
  %px = getelementptr i32, ptr %node, i64 1
  %x = load i32, ptr %px
  %py = getelementptr i32, ptr %node, i64 2
  %y = load i32, ptr %py
  %pz = getelementptr i32, ptr %node, i64 3
  %z = load i32, ptr %pz
  store i32 %z, ptr %node
  store i32 %y, ptr %px
  store i32 %x, ptr %py
  store i32 %w, ptr %pz
  %rises = icmp slt i32 %w, %x
  br i1 %rises, label %update, label %latch
update:
  %more = add i32 %count, 1
  br label %latch
latch:
  %merged = phi i32 [ %more, %update ], [ %count, %head ]
  %next = getelementptr i32, ptr %node, i64 4
  %continues = icmp ne i32 %w, 0
  br i1 %continues, label %head, label %done
done:
  ret i32 %merged
}
