SET check_function_bodies = false;
ALTER TABLE "public"."items" RENAME COLUMN "name" TO nm;
ALTER TABLE "public"."items" RENAME COLUMN "price" TO prc;
ALTER TABLE "public"."items" RENAME TO itm;
