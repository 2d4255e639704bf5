package artifacts

import (
	"strings"
	"testing"
)

func TestKeysAreKnownByName(t *testing.T) {
	for names, want := range map[string]bool{
		"id,ID,Run,run_id,Run No.,CaseID,sample #,%eval_id,designId,index,#": true,
		"grid,fluid,GRID,runtime,rows,sample_rate,NO,n,case_load,width":      false,
	} {
		for name := range strings.SplitSeq(names, ",") {
			if IsKeyName(name) != want {
				t.Errorf("IsKeyName(%q) = %v", name, !want)
			}
		}
	}
}
