// An L-shaped plate, 100 mm each way. The top 5 mm of its leg are clamped, and a pad of 5 x 20 mm takes the load.
leg = {{leg}}; arm = {{arm}}; fillet = {{fillet}}; hole = {{hole}};
coarse = 9; fine = 2.5;

Point(1) = {0, 0, 0, coarse};
Point(2) = {95, 0, 0, coarse};
Point(3) = {100, 0, 0, coarse};
Point(4) = {100, 20, 0, coarse};
Point(5) = {95, arm, 0, coarse};
Point(6) = {leg + fillet, arm, 0, fine};
Point(7) = {leg + fillet, arm + fillet, 0, fine};
Point(8) = {leg, arm + fillet, 0, fine};
Point(9) = {leg, 95, 0, coarse};
Point(10) = {leg, 100, 0, coarse};
Point(11) = {0, 100, 0, coarse};
Point(12) = {0, 95, 0, coarse};
Point(13) = {65, arm / 2, 0, fine};
Point(14) = {65 + hole, arm / 2, 0, fine};
Point(15) = {65 - hole, arm / 2, 0, fine};
Point(16) = {95, 20, 0, coarse};

Line(1) = {1, 2}; Line(2) = {2, 16}; Line(16) = {16, 5}; Line(3) = {5, 6}; Circle(4) = {6, 7, 8};
Line(5) = {8, 9}; Line(6) = {9, 12}; Line(7) = {12, 1};
Circle(8) = {14, 13, 15}; Circle(9) = {15, 13, 14};
Line(10) = {2, 3}; Line(11) = {3, 4}; Line(12) = {4, 16};
Line(13) = {9, 10}; Line(14) = {10, 11}; Line(15) = {11, 12};
Curve Loop(1) = {1, 2, 16, 3:7}; Curve Loop(2) = {8, 9}; Plane Surface(1) = {1, 2};
Curve Loop(3) = {10:12, -2}; Plane Surface(2) = {3};
Curve Loop(4) = {13:15, -6}; Plane Surface(3) = {4};

Physical Surface("PLATE") = {1:3};
Physical Surface("PAD") = {2};
Physical Surface("CLAMP") = {3};
Physical Point("TIP") = {3};
Mesh.ElementOrder = 2;
Mesh.SaveGroupsOfNodes = 1;
